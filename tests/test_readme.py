import json
import os
import re
import subprocess
import sysconfig
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text(encoding="utf-8")


def get_code_blocks(language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", README)


def test_the_install_commands_match_the_project():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    version = (ROOT / ".python-version").read_text(encoding="utf-8").strip()
    install = get_code_blocks("sh")[0]
    assert project["requires-python"] == f">={version}"
    assert install.startswith(f"python{version} -m venv")
    [extra] = re.findall(r'pip install "\.\[(\w+)\]"', install)
    assert any(name.startswith("pytest") for name in project["optional-dependencies"][extra])


def test_the_commands_run_and_find_the_names(tmp_path):
    commands = re.findall(r"(?m)^fofe .*", "".join(get_code_blocks("sh")))
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    output = subprocess.check_output(
        ["sh", "-ec", "\n".join(commands)],
        cwd=tmp_path,
        env=os.environ | {"PATH": path, "HF_HUB_OFFLINE": "1", "CUDA_VISIBLE_DEVICES": ""},
        encoding="utf-8",
    )
    tagged = [json.loads(line) for line in output.splitlines() if line.startswith("{")]
    assert [[(span["text"], span["label"]) for span in each["spans"]] for each in tagged] == [
        [("Ada Lovelace", "PER"), ("London", "LOC")],
        [("Orla Venn", "PER"), ("Stockholm", "LOC")],
    ]
    assert "per entity" in output


def test_the_python_runs(capsys):
    (code,) = get_code_blocks("python")
    exec(code, {})
    assert "label='PER', text='Ada Lovelace'" in capsys.readouterr().out
