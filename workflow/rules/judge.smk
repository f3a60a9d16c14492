use rule prepare_model as prepare_judge with:
    output:
        "results/judges/{judge}.json",
    log:
        "results/logs/prepare_judge/{judge}.log",
    localrule: True  # which `use rule` does not inherit
    params:
        weights=lambda w: study.weights(study.config.judges[w.judge]),
        code=script_hash("prepare_model"),


rule judge_answers:
    input:
        ruled=f"{CELL}/{study.graded_file}",
        card=f"results/judges/{study.config.judge}.json",
        own_card=lambda w: [f"results/models/{w.model}.json"] if (w.model, w.condition) in study.asked else [],
    output:
        trials=f"{CELL}/graded.parquet",
        audit=f"{CELL}/audit.csv",
    log:
        "results/logs/judge_answers/{model}/{condition}.log",
    wildcard_constraints:
        condition=WHOLE_CONDITIONS,
    conda:
        "../../envs/inference.yaml"
    threads: inference_threads(the_judge)
    resources:
        mem_mb=requested(the_judge, "mem_mb"),
        runtime=requested(the_judge, "runtime"),
        gpu=requested(the_judge, "gpu"),
        gpu_model=requested(the_judge, "gpu_model"),
        slurm_partition=requested(the_judge, "partition"),
    params:
        judging=study.judging(),
        code=script_hash("judge_answers"),
    script:
        "../../scripts/judge_answers.py"
