from confscreen.pipeline.cells_and_params import cell_folder
from confscreen.pipeline.start_and_end import begin_run, end_run, guard_results, open_study
from confscreen.pipeline.input_cache import FIRST_RUN, import_state, items_format, items_reader, script_hash
from confscreen.pipeline.workers import run_script

study = open_study(workflow, config)


report: "workflow/report/study.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/collect.smk"
include: "workflow/rules/read.smk"
include: "workflow/rules/fit.smk"
include: "workflow/rules/groups.smk"
include: "workflow/rules/screen.smk"
include: "workflow/rules/report.smk"


if study.config.judge:

    include: "workflow/rules/judge.smk"


if study.config.until:

    include: "workflow/rules/steps.smk"


rule all:
    default_target: True
    input:
        "results/report.html",
        "results/brief.html",
        "results/.decision.txt",
        "results/summary.csv",
        "results/hypotheses.csv",
        "results/policies",
    localrule: True


guard_results(workflow)


onstart:
    begin_run(workflow, study)


onsuccess:
    end_run(workflow, study, succeeded=True)


onerror:
    end_run(workflow, study, succeeded=False)
