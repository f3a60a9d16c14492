# With `until: decided`, cells are asked, read and judged step by step, and a checkpoint says which go on.
from confscreen.pipeline.step_files import DECISION, STEP, last_step, latest_steps, step_folder


wildcard_constraints:
    step=r"\d+",


def decided(name):
    """Reads a set's decision at a step. Snakemake makes it first, and then asks again."""
    return lambda step: checkpoints.decide_step.get(set=name, step=step).output[0]


def own_steps(wildcards):
    cell = wildcards.model, wildcards.condition
    return range(1, last_step(cell, decided(study.tasks[wildcards.condition].set_name)) + 1)


def in_step(name, wildcards, step):
    return f"{step_folder((wildcards.model, wildcards.condition), step)}/{name}"


def latest_trials(wildcards):
    steps = latest_steps(study.cells_of(wildcards.set), int(wildcards.step), decided(wildcards.set))
    return [f"{step_folder(cell, step)}/graded.parquet" for cell, step in steps.items()]


use rule prepare_items as prepare_step with:
    output:
        "results/steps/items/{set}/{step}.jsonl",
    log:
        "results/logs/prepare_step/{set}/{step}.log",
    localrule: True
    params:
        questions=lambda w: study.items(w.set, int(w.step)),
        file=lambda w: study.items_state(w.set),
        code=items_reader(),


use rule collect_shard as collect_step_shard with:
    input:
        questions=lambda w: study.questions_file(w.condition, int(w.step)),
        card="results/models/{model}.json",
    output:
        f"{STEP}/shards/{{shard}}-of-{{shards}}.json",
    log:
        "results/logs/collect_shard/{model}/{condition}/step-{step}-{shard}-of-{shards}.log",


use rule collect_replies as collect_step with:
    input:
        questions=lambda w: study.questions_file(w.condition, int(w.step)),
        card="results/models/{model}.json",
        shards=lambda w: study.shard_files(w.model, w.condition, int(w.step)),
    output:
        replies=f"{STEP}/replies.jsonl",
        account=f"{STEP}/collect.json",
    log:
        "results/logs/collect_replies/{model}/{condition}/step-{step}.log",


use rule parse_replies as parse_step with:
    input:
        questions=lambda w: f"results/steps/items/{study.tasks[w.condition].set_name}/{w.step}.jsonl",
        replies=f"{STEP}/replies.jsonl",
        account=f"{STEP}/collect.json",
        overrides=lambda w: users_files(study.overrides_of(w.model, w.condition))(w),
    output:
        trials=f"{STEP}/{study.graded_file}",
        audit=[] if study.config.judge else [f"{STEP}/audit.csv"],
    log:
        "results/logs/parse_replies/{model}/{condition}/step-{step}.log",
    localrule: True
    params:
        reading=lambda w: study.reading(w.model, w.condition, int(w.step)),
        code=script_hash("parse_replies"),


if study.config.judge:

    use rule judge_answers as judge_step with:
        input:
            ruled=f"{STEP}/{study.graded_file}",
            card=f"results/judges/{study.config.judge}.json",
            own_card=["results/models/{model}.json"],
        output:
            trials=f"{STEP}/graded.parquet",
            audit=f"{STEP}/audit.csv",
        log:
            "results/logs/judge_answers/{model}/{condition}/step-{step}.log",

    ruleorder: keep_step > judge_answers


checkpoint decide_step:
    input:
        questions=lambda w: study.config.set_file(w.set),
        trials=latest_trials,
        before=lambda w: [DECISION.format(set=w.set, step=int(w.step) - 1)] if int(w.step) > 1 else [],
    output:
        DECISION,
    log:
        "results/logs/decide_step/{set}/{step}.log",
    localrule: True
    conda:
        "../../envs/analysis.yaml"
    params:
        by=lambda w: study.source(w.set).by,
        settings=study.settings("protocol", "cut", "seed", "risk", "delta"),
        code=script_hash("decide_step"),
    run:
        run_script(workflow, "decide_step", locals())


# From here on, a cell is what it was at the step where it stopped.
rule keep_step:
    input:
        decision=lambda w: decided(study.tasks[w.condition].set_name)(own_steps(w)[-1]),
        accounts=lambda w: [in_step("collect.json", w, step) for step in own_steps(w)],
        replies=lambda w: in_step("replies.jsonl", w, own_steps(w)[-1]),
        trials=lambda w: in_step("graded.parquet", w, own_steps(w)[-1]),
        audit=lambda w: in_step("audit.csv", w, own_steps(w)[-1]),
    output:
        account=f"{CELL}/collect.json",
        replies=f"{CELL}/replies.jsonl",
        trials=f"{CELL}/graded.parquet",
        audit=f"{CELL}/audit.csv",
    log:
        "results/logs/keep_step/{model}/{condition}.log",
    wildcard_constraints:
        model=one_of(study.config.models),
        condition=one_of(study.tasks),
    localrule: True
    conda:
        "../../envs/analysis.yaml"
    params:
        code=script_hash("keep_step"),
    run:
        run_script(workflow, "keep_step", locals())


ruleorder: keep_step > collect_replies > parse_replies
