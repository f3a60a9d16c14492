rule fit_signals:
    input:
        graded=f"{CELL}/graded.parquet",
    output:
        trials=f"{CELL}/trials.parquet",
        fit=f"{CELL}/fit.json",
    log:
        "results/logs/fit_signals/{model}/{condition}.log",
    wildcard_constraints:
        condition=WHOLE_CONDITIONS,
    localrule: True
    conda:
        "../../envs/analysis.yaml"
    params:
        settings=study.settings("seed"),
        code=script_hash("fit_signals"),
    run:
        run_script(workflow, "fit_signals", locals())
