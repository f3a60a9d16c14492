rule bootstrap_auroc2:
    input:
        trials=f"{CELL}/trials.parquet",
    output:
        f"{CELL}/auroc2.json",
    log:
        "results/logs/bootstrap_auroc2/{model}/{condition}.log",
    localrule: True
    conda:
        "../../envs/analysis.yaml"
    params:
        settings=study.settings("resamples", "seed"),
        code=script_hash("bootstrap_auroc2"),
    run:
        run_script(workflow, "bootstrap_auroc2", locals())


rule screen_signals:
    input:
        trials=f"{CELL}/trials.parquet",
        auroc2=f"{CELL}/auroc2.json",
    output:
        screen=f"{CELL}/screen.json",
        regrading=f"{CELL}/regrading.json",
    log:
        "results/logs/screen_signals/{model}/{condition}.log",
    localrule: True
    conda:
        "../../envs/analysis.yaml"
    params:
        settings=study.settings("protocol", "cut", "seed"),
        code=script_hash("screen_signals"),
    run:
        run_script(workflow, "screen_signals", locals())


rule split_halves:
    input:
        trials=f"{CELL}/trials.parquet",
    output:
        f"{CELL}/stability.json",
    log:
        "results/logs/split_halves/{model}/{condition}.log",
    localrule: True
    conda:
        "../../envs/analysis.yaml"
    params:
        settings=study.settings("protocol", "cut", "splits", "seed"),
        code=script_hash("split_halves"),
    run:
        run_script(workflow, "split_halves", locals())


rule compute_stage_b:
    input:
        trials=f"{CELL}/trials.parquet",
        screen=f"{CELL}/screen.json",
    output:
        f"{CELL}/stage_b.json",
    log:
        "results/logs/compute_stage_b/{model}/{condition}.log",
    localrule: True
    conda:
        "../../envs/analysis.yaml"
    params:
        settings=study.settings("show_withheld", "seed"),
        code=script_hash("compute_stage_b"),
    run:
        run_script(workflow, "compute_stage_b", locals())
