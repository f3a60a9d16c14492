rule parse_replies:
    input:
        questions=lambda w: study.items_file(w.condition),
        replies=f"{CELL}/replies.jsonl",
        account=f"{CELL}/collect.json",
        overrides=lambda w: users_files(study.overrides_of(w.model, w.condition))(w),
    output:
        trials=f"{CELL}/{study.graded_file}",
        audit=[] if study.config.judge else [f"{CELL}/audit.csv"],
    log:
        "results/logs/parse_replies/{model}/{condition}.log",
    wildcard_constraints:
        model=one_of(study.config.models),
        condition=one_of(study.tasks),
    localrule: True
    conda:
        "../../envs/analysis.yaml"
    params:
        reading=lambda w: study.reading(w.model, w.condition),
        code=script_hash("parse_replies"),
    run:
        run_script(workflow, "parse_replies", locals())


# One rule per file, since only the file knows its cells.
for number, (name, source) in enumerate(study.config.imports.items(), 1):

    rule:
        name:
            f"import_results_{number}"
        input:
            users_files(source.path, *companion_files(Path(source.path))),
            FIRST_RUN,
        output:
            [f"{cell_folder(cell)}/{study.graded_file}" for cell in study.imported[name]],
        log:
            f"results/logs/import_results/{name}.log",
        localrule: True
        conda:
            "../../envs/analysis.yaml"
        params:
            label=name,
            source=source.model_dump(),
            file=import_state(source),
            code=script_hash("import_results"),
        run:
            run_script(workflow, "import_results", locals())
