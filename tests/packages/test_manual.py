"""The manual page and the completions, as `cmake --install` lays them out."""

import pytest

from harness import BUILD, execute

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("manual")]


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    execute("cmake", "--install", BUILD, "--prefix", folder)
    return folder


def test_the_manual_page_and_completions(prefix):
    page = execute("groff", "-man", "-ww", "-Tutf8", "-P-cbou", "-k", prefix / "share/man/man1/gpuscope.1")
    assert "--where CONDITION" in page.stdout
    assert page.stderr == ""

    def complete(*words):
        script = 'source "$0"; COMP_WORDS=(gpuscope "$@"); COMP_CWORD=$#; _gpuscope_words; echo "${COMPREPLY[@]}"'
        return execute(
            "bash", "-c", script, prefix / "share/bash-completion/completions/gpuscope", *words
        ).stdout.split()

    assert complete("que") == ["query"]
    assert complete("plan", "o") == ["occupancy"]
    assert complete("query", "name,memory.f") == ["name,memory.free"]
    assert complete("list", "--wh") == ["--where"]


def test_zsh_completes_a_field(prefix):
    script = f"""
        zmodload zsh/zpty; zpty shell zsh -f
        zpty -w shell 'fpath=({prefix}/share/zsh/vendor-completions $fpath); autoload compinit; compinit -u -D'
        zpty -w shell 'gpuscope() {{ echo "got:$2:" }}'
        zpty -w shell $'gpuscope query memory.fr\\t'
        zpty -r shell line '*got:m*:*'; echo $line
    """
    assert "got:memory.free:" in execute("zsh", "-fc", script, env={"TERM": "xterm"}, timeout=60).stdout
