# With `by`, each group of an asked cell's items is a cell of its own from here on.
rule select_group:
    input:
        questions=lambda w: study.items_file(study.groups[w.condition].condition),
        trials=whole_cell("trials.parquet"),
        account=whole_cell("collect.json"),
        fit=whole_cell("fit.json"),
    output:
        trials=f"{CELL}/trials.parquet",
        account=f"{CELL}/collect.json",
        fit=f"{CELL}/fit.json",
    log:
        "results/logs/select_group/{model}/{condition}.log",
    wildcard_constraints:
        model=one_of(study.config.models),
        condition=one_of(study.groups),
    localrule: True
    conda:
        "../../envs/analysis.yaml"
    params:
        group=lambda w: vars(study.groups[w.condition]),
        code=script_hash("select_group"),
    run:
        run_script(workflow, "select_group", locals())
