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
    script:
        "../../scripts/bootstrap_auroc2.py"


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
    script:
        "../../scripts/screen_signals.py"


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
    script:
        "../../scripts/split_halves.py"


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
    script:
        "../../scripts/compute_stage_b.py"
