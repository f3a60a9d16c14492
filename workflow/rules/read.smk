rule parse_replies:
    input:
        questions="results/items.jsonl",
        card="results/models/{model}.json",
        replies=f"{CELL}/replies.jsonl",
        account=f"{CELL}/collect.json",
    output:
        trials=f"{CELL}/trials.parquet",
        audit=f"{CELL}/audit.csv",
    log:
        "results/logs/parse_replies/{model}/{condition}.log",
    wildcard_constraints:
        model=one_of(study.config.models),
        condition=one_of(study.config.conditions),
    localrule: True
    conda:
        "../../envs/analysis.yaml"
    params:
        reading=lambda w: study.reading(w.model, w.condition),
        code=code_hash("reading", "study"),
    script:
        "../../scripts/parse_replies.py"


# One rule per file, since only the file knows its cells.
for number, (name, source) in enumerate(study.config.imports.items(), 1):

    rule:
        name:
            f"import_results_{number}"
        output:
            [f"{cell_folder(cell)}/trials.parquet" for cell in study.imported[name]],
        log:
            f"results/logs/import_results/{name}.log",
        localrule: True
        conda:
            "../../envs/analysis.yaml"
        params:
            label=name,
            source=source.model_dump(),
            file=file_state(source.path),
            code=code_hash("analysis", "reading", "study"),
        script:
            "../../scripts/import_results.py"
