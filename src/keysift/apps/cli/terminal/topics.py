"""Print proposed categories."""

from keysift.apps.cli.terminal.console import console, one_line, print_indented
from keysift.core.phrasing import counted, percent
from keysift.workflows.discover.topics import Topics


def print_topics(topics: Topics, with_examples: bool) -> None:
    out = console()
    print_indented(out, 0, topics.summary())
    for topic in topics.categories:
        size = f": {counted(topic.size, 'text')}, {percent(topic.size / len(topics.labels))}"
        print_indented(out, 0, "\n", (one_line(topic.name), "bold"), size)
        if topic.words:
            print_indented(out, 2, (one_line(", ".join(topic.words)), "dim"))
        for example in topic.examples if with_examples else ():
            print_indented(out, 2, (f"row {example.row + 1}  ", "dim"), one_line(example.text))
    out.print()
