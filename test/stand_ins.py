"""Shell scripts that stand in for the programs that the tools call."""


def stand_in(folder, name, body):
    """Write an executable shell script and return its path."""
    folder.mkdir(exist_ok=True)
    script = folder / name
    script.write_text(f"#!/bin/sh\n{body}\n")
    script.chmod(0o755)
    return script
