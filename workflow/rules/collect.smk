rule prepare_items:
    input:
        lambda w: users_files(study.source(w.get("set")).path)(w),
        FIRST_RUN,
    output:
        study.config.set_file("{set}"),
    log:
        "results/logs/prepare_items/{set}.log" if len(study.sets) > 1 else "results/logs/prepare_items.log",
    localrule: True
    conda:
        "../../envs/analysis.yaml"
    params:
        questions=lambda w: study.items(w.get("set")),
        file=lambda w: study.items_state(w.get("set")),
        code=items_reader(),
    run:
        run_script(workflow, "prepare_items", locals())


# Named by their hash, so that new aliases or an edit to the table reader send no job to a GPU.
rule list_questions:
    input:
        lambda w: users_files(study.source(w.set).path)(w),
    output:
        "results/questions/{set}/{digest}.jsonl",
    log:
        "results/logs/list_questions/{set}/{digest}.log",
    localrule: True
    conda:
        "../../envs/analysis.yaml"
    params:
        questions=lambda w: study.items(w.set, study.step_of(w.set, w.digest)),
        code=items_format(),
    run:
        run_script(workflow, "list_questions", locals())


# Local, since compute nodes often cannot reach the Hub.
rule prepare_model:
    input:
        FIRST_RUN,
    output:
        "results/models/{model}.json",
    log:
        "results/logs/prepare_model/{model}.log",
    localrule: True
    conda:
        "../../envs/inference.yaml"
    params:
        weights=lambda w: study.weights(the_model(w)),
        code=script_hash("prepare_model"),
    script:
        "../../scripts/prepare_model.py"


rule collect_shard:
    input:
        questions=lambda w: study.questions_file(w.condition),
        card="results/models/{model}.json",
    output:
        f"{CELL}/shards/{{shard}}-of-{{shards}}.json",
    log:
        "results/logs/collect_shard/{model}/{condition}/{shard}-of-{shards}.log",
    conda:
        "../../envs/inference.yaml"
    threads: inference_threads(the_model)
    resources:
        mem_mb=requested(the_model, "mem_mb"),
        runtime=requested(the_model, "runtime"),
        gpu=requested(the_model, "gpu"),
        gpu_model=requested(the_model, "gpu_model"),
        slurm_partition=requested(the_model, "partition"),
    params:
        asking=lambda w: study.asking(w.model, w.condition),
        code=script_hash("collect_shard"),
    script:
        "../../scripts/collect_shard.py"


rule collect_replies:
    input:
        questions=lambda w: study.questions_file(w.condition),
        card="results/models/{model}.json",
        shards=lambda w: study.shard_files(w.model, w.condition),
    output:
        replies=f"{CELL}/replies.jsonl",
        account=f"{CELL}/collect.json",
    log:
        "results/logs/collect_replies/{model}/{condition}.log",
    wildcard_constraints:
        condition=one_of(study.tasks),
    conda:
        "../../envs/inference.yaml"
    threads: inference_threads(the_model)
    resources:
        mem_mb=requested(the_model, "mem_mb"),
        runtime=requested(the_model, "runtime"),
        gpu=requested(the_model, "gpu", exports_only_if_sharded=True),
        gpu_model=requested(the_model, "gpu_model", exports_only_if_sharded=True),
        slurm_partition=requested(the_model, "partition", exports_only_if_sharded=True),
    params:
        asking=lambda w: study.asking(w.model, w.condition),
        code=script_hash("collect_replies"),
    script:
        "../../scripts/collect_replies.py"
