rule summarize_cells:
    input:
        results_in(study.folders),
    output:
        report("results/summary.csv", category="Tables"),
        "results/abstention.json",
        multiext("results/vrs", ".csv", ".json", ".md", ".tex"),
    log:
        "results/logs/summarize_cells.log",
    localrule: True
    conda:
        "../../envs/analysis.yaml"
    params:
        folders=study.folders,
        settings=study.settings(),
        sheets=study.sheets(),
        code=script_hash("summarize_cells"),
    script:
        "../../scripts/summarize_cells.py"


rule analyze_study:
    input:
        results_in(study.folders),
    output:
        report("results/hypotheses.csv", category="Tables"),
        report(directory("results/analyses"), patterns=["{name}.csv"], category="Analyses"),
        multiext("results/recommendations", ".csv", ".json"),
        "results/comparisons.csv",
        "results/findings.json",
    log:
        "results/logs/analyze_study.log",
    localrule: True
    conda:
        "../../envs/analysis.yaml"
    params:
        folders=study.folders,
        settings=study.settings(),
        sheets=study.sheets(),
        code=script_hash("analyze_study"),
    script:
        "../../scripts/analyze_study.py"


rule write_policies:
    input:
        results_in(study.folders),
        [study.items_file(condition) for condition in study.tasks if study.asked],
        findings="results/findings.json",
    output:
        directory("results/policies"),
    log:
        "results/logs/write_policies.log",
    localrule: True
    conda:
        "../../envs/analysis.yaml"
    params:
        folders=study.folders,
        settings=study.settings(),
        sheets=study.sheets(),
        setups=study.setups(),
        code=script_hash("write_policies"),
    script:
        "../../scripts/write_policies.py"


rule draw_figures:
    input:
        results_in(study.folders),
    output:
        report(directory("results/figures"), patterns=["{name}.png"], category="Figures"),
    log:
        "results/logs/draw_figures.log",
    localrule: True
    conda:
        "../../envs/analysis.yaml"
    params:
        folders=study.folders,
        settings=study.settings(),
        sheets=study.sheets(),
        code=script_hash("draw_figures"),
    script:
        "../../scripts/draw_figures.py"


rule write_report:
    input:
        results_in(study.folders),
        "results/summary.csv",
        findings="results/findings.json",
        figures="results/figures",
    output:
        report("results/report.html", category="Report"),
        report("results/brief.html", category="Report"),
        "results/.decision.txt",
    log:
        "results/logs/write_report.log",
    localrule: True
    conda:
        "../../envs/analysis.yaml"
    params:
        folders=study.folders,
        settings=study.settings(),
        sheets=study.sheets(),
        code=script_hash("write_report"),
    script:
        "../../scripts/write_report.py"


# Only on request, after some cell has failed.
rule partial_report:
    input:
        lambda w: results_in(finished_folders(w)),
    output:
        directory("results/partial"),
    log:
        "results/logs/partial_report.log",
    localrule: True
    conda:
        "../../envs/analysis.yaml"
    params:
        folders=finished_folders,
        missing=lambda w: ["/".join(cell) for cell in study.unfinished()],
        settings=study.settings(),
        sheets=study.sheets(),
        code=script_hash("partial_report"),
    script:
        "../../scripts/partial_report.py"
