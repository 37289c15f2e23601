"""Shows the docstrings' `name : description` sections as lists in the manual."""

import re

import griffe


def as_markdown(text):
    text = re.sub(r"^(\w+)\n-{3,}\n", r"**\1**\n\n", text, flags=re.M)
    text = re.sub(r"^(\w[\w, ]*) : ", r"- `\1`: ", text, flags=re.M)
    return re.sub(r"^>>> .*(?:\n.+)*", r"```pycon\n\g<0>\n```", text, flags=re.M)


class Sections(griffe.Extension):
    def on_instance(self, *, obj, **_):
        if obj.docstring:
            obj.docstring.value = as_markdown(obj.docstring.value)
