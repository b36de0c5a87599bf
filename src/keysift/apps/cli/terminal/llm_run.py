"""What an LLM's answers cost, and how far the model agrees with them."""

from keysift.apps.cli.terminal.console import one_line
from keysift.core.phrasing import counted, percent
from keysift.workflows.labelling.figures.estimates import Estimate
from keysift.workflows.labelling.llm_loop import LlmRun
from keysift.workflows.labelling.project.project import Project


def _interval(share: Estimate) -> str:
    return f"{percent(share.estimate)} (95% interval {percent(share.low)} to {percent(share.high)})"


def print_llm_run(project: Project, run: LlmRun) -> None:
    status, usage = project.status(), project.llm_usage
    lines = [
        f"Made {counted(run.calls, 'call')}. {run.ending} {run.failures}",
        f"The LLM has labelled {status.answered_by['llm']:,} of {counted(status.texts, 'text')}.",
    ]
    if status.task == "find":
        lines.append(f"Found {counted(status.found, 'text')}, by the LLM's judgement.")
    elif (check := status.llm_check) and check.agreement:
        sample = counted(check.sampled, "random text")
        lines.append(f"The model's agreement with the LLM, on {sample}: {_interval(check.agreement)}")
        if sheet := project.sheet_agreement:
            lines.append(f"The whole sheet's expected agreement: {_interval(sheet)}")
        for name, share, texts in (
            ("LLM", check.llm_accuracy, check.checked),
            ("model", check.model_accuracy, check.judged),
        ):
            if share:
                lines.append(
                    f"The {name}'s accuracy, on {counted(texts, 'checked text')}: {_interval(share)}"
                )
    else:
        lines.append("Too few random texts are answered to measure agreement with the LLM.")
    if spent := usage.input_tokens + usage.output_tokens:
        whole = round(spent / usage.replies * status.texts)
        lines.append(f"Tokens so far: {spent:,}. Asking about every text would take about {whole:,}.")
    elif usage.replies:
        lines.append("The server did not say how many tokens it used.")
    for line in lines:
        print(one_line(line.strip()))
