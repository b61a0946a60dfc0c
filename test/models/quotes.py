"""Holds the models to the C code that they follow.

A comment in a model names a function as `C FILE FUNCTION`, and then quotes from it in backticks.
The quotes must occur in that function in that order, apart from comments and spacing, and no step
of a protocol may be left over.
"""

import re

# A function with one of these takes part in a protocol, so a model must quote it.
PRIMITIVES = (
    r"win_lock_(?:enqueue|is_turn_of|try|release|give_way)\(|latch_(?:take|drop)\(|doorbell_sleep\("
)
FIELDS = r"remote_waiters|lock(?:->|\.)(?:arrivals|departures)|latch->state"

# Further steps, within a function that is quoted.
STEPS = (
    r"atomic_(?:load|store|fetch|exchange|compare)\w*\(|doorbell_(?:ring|wake|announce)\b"
    r"|request_pay_rings\(|\b(?:ask_ghost|lock_acquire|lock_release|release)\("
)


def squeezed(code):
    """Without comments, and with spaces only between words."""
    code = re.sub(r"/\*.*?\*/", " ", code, flags=re.S)
    return re.sub(r" ?(\W) ?", lambda found: found[1], " ".join(code.split()))


def functions(source):
    """The body of each function, by name. clang-format gives their braces a line of their own."""
    found = re.findall(r"^\w[^\n;(]*?(\w+)\([^{};]*\)\n\{\n(.*?)^\}", source, flags=re.S | re.M)
    return {name: squeezed(body) for name, body in found}


def citations(model):
    """Yields the file, the function and its quotes."""
    for comment in re.findall(r"/\*.*?\*/", model, flags=re.S):
        for file, name, text in re.findall(
            r"\* C (\S+) (\w+)\n(.*?)(?=\n \*\n|\*/)", comment, flags=re.S
        ):
            yield file, name, re.findall(r"`(.*?)`", text)


def difference(body, quotes):
    """Says how a function departs from its quotes, or returns None."""
    unquoted = []
    for quote in quotes:
        before, found, body = body.partition(squeezed(quote))
        if not found:
            return f"no longer has `{quote}` at that point"
        unquoted.append(before)
    step = re.search(f"{PRIMITIVES}|{FIELDS}|{STEPS}", " ".join([*unquoted, body]))
    return step and f"has a step that the model lacks: `{step[0]}`"


def drift(models, sources, onlookers=()):
    """Lists the differences. Both arguments map file names to text, and `onlookers` names the
    files that only read a lock to describe it."""
    bodies = {
        (file, name): body
        for file, source in sources.items()
        for name, body in functions(source).items()
    }
    found, cited = [], set()
    for model, text in models.items():
        for file, name, quotes in citations(text):
            cited.add((file, name))
            problem = (
                difference(bodies[file, name], quotes) if (file, name) in bodies else "is gone"
            )
            if problem:
                found.append(f"{model}: {name} in {file} {problem}")
    for (file, name), body in bodies.items():
        step = re.search(f"{PRIMITIVES}|{FIELDS}", body)
        if step and (file, name) not in cited and file not in onlookers:
            found.append(f"no model follows {name} in {file}, which has `{step[0]}`")
    return found
