"""An installed C++ program goes on working, or is refused in words. It never misreads.

After raising the number in cmake/exports.map, or adding to the API, record it: python tests/released/test_cpp_abi.py
"""

import platform
import re
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from harness import BUILD, ROOT, execute

pytestmark = pytest.mark.unsanitized
RECORD = Path(__file__).with_name("cpp_abi.txt")
HEADERS = sorted((ROOT / "include/gpuscope").glob("*.h*"))
LIBRARY = BUILD / "libgpuscope.so.1"


def compile_program(source, folder, headers=ROOT / "include", library=LIBRARY):
    strict = ["-std=c++20", "-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror"]
    execute("c++", *strict, f"-I{headers}", "-xc++", "-", "-xnone", library, "-o", folder / "program", input=source)
    return folder / "program"


def run(program, **options):
    return execute("env", f"LD_LIBRARY_PATH={BUILD}", program, **options)


def present_abi(folder):
    """The size of each public type, the row of each field, and each function. No header may give a warning."""
    declarations = "".join(path.read_text() for path in HEADERS if path.suffix == ".hpp")
    types = sorted(set(re.findall(r"^(?:struct|class) (?:GPUSCOPE_API )?(\w+) \{", declarations, re.MULTILINE)))
    source = "".join(f"#include <gpuscope/{path.name}>\n" for path in HEADERS) + "#include <iostream>\nint main() {\n"
    source += "".join(f'std::cout << "size {name} " << sizeof(gpuscope::{name}) << "\\n";\n' for name in types)
    source += "int row = 0; for (auto& field : gpuscope::catalogue)"
    source += 'std::cout << "row " << row++ << " " << field.name << "\\n"; }'
    symbols = re.findall(r" T (_Z\w+@@\w+)", execute("nm", "-D", "--defined-only", LIBRARY).stdout)
    return [*run(compile_program(source, folder)).stdout.splitlines(), *sorted(symbols)]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the record is of x86-64")
def test_the_abi_changes_only_with_its_number(tmp_path):
    assert sorted(set(RECORD.read_text().splitlines()) - set(present_abi(tmp_path))) == []


def test_a_program_works_with_a_library_that_has_gained_fields(tmp_path):
    catalogue = shutil.copytree(ROOT / "include", tmp_path / "include") / "gpuscope/catalogue.hpp"
    shorter, removed = re.subn(r'  \{"health", .*?(?=^\};)', "", catalogue.read_text(), flags=re.DOTALL | re.MULTILINE)
    assert removed == 1
    catalogue.write_text(shorter)
    source = """
        #include <gpuscope/system.hpp>
        #include <iostream>
        using namespace gpuscope;
        int main() {
          const Gpu gpu = System::recorded("h100x8")->read(Request::everything())->gpus.at(5);
          std::cout << *gpu.get<"temperature.gpu">();
          for (const auto& [id, reading] : gpu.entries()) {
            if (describe(id).name == "health") std::cout << ' ' << to_string(*reading);
          }
        }"""
    assert run(compile_program(source, tmp_path, tmp_path / "include")).stdout == "35 ok"


def test_a_binary_of_release_0_1_is_told_to_rebuild(tmp_path):
    declaration = "#include <string_view>\nnamespace gpuscope { std::string_view release(); }\n"
    old_library = [
        "c++",
        "-std=c++20",
        "-shared",
        "-fPIC",
        "-Wl,-soname,libgpuscope.so.1",
        "-xc++",
        "-",
        "-o",
        tmp_path / "old.so",
    ]
    execute(*old_library, input=declaration + 'std::string_view gpuscope::release() { return "0.1.0"; }')
    program = compile_program(
        declaration + "int main() { gpuscope::release(); }", tmp_path, library=tmp_path / "old.so"
    )
    assert "compile it again" in run(program, status=127).stderr


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        RECORD.write_text("\n".join(present_abi(Path(scratch))) + "\n")
