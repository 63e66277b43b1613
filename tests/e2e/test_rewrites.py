"""What `fmt` and `migrate` do to files on disk."""

import json
import stat

import pytest

OLD = ". {\n  proxy  . 10.0.0.1\n}\n"
MIGRATE = "coreplan migrate Corefile --from 1.3.1 --to 1.11.1"
WRITERS = [
    ("coreplan fmt Corefile", ". {\n  proxy . 10.0.0.1\n}\n"),
    (f"{MIGRATE} --write", OLD.replace("proxy", "forward")),
]


def as_windows_saves(text):
    return "\ufeff" + text.replace("\n", "\r\n")


@pytest.mark.parametrize(("command", "new"), WRITERS)
def test_a_write_keeps_the_link_the_mode_and_the_line_ends(folder, command, new):
    folder.write({"real/file": as_windows_saves(OLD)}).run("chmod 640 real/file; ln -s real/file Corefile")
    folder.run(command)
    assert (folder.path / "Corefile").is_symlink()
    assert stat.S_IMODE((folder.path / "real/file").stat().st_mode) == 0o640
    assert folder.read("real/file") == as_windows_saves(new)


@pytest.mark.parametrize(("command", "new"), WRITERS)
def test_a_reader_never_sees_half_a_file(folder, command, new):
    with (folder.write({"Corefile": OLD}).path / "Corefile").open() as reader:
        folder.run(command)
        assert (reader.read(), folder.read("Corefile")) == (OLD, new)
    assert [file.name for file in folder.path.iterdir()] == ["Corefile"]


@pytest.mark.parametrize("command", [command for command, _ in WRITERS])
def test_no_file_changes_unless_all_can(folder, command):
    files = {"Corefile": OLD + "import part\n", "part": OLD.replace(". {", "lan {")}
    folder.write(files).run("chmod 444 part")
    assert "cannot write part" in folder.run(command, status=2).stderr
    assert {file.name: file.read_text() for file in folder.path.iterdir()} == files


@pytest.mark.parametrize(
    ("command", "status", "shown"),
    [
        ("coreplan fmt --check", 1, ""),
        ("coreplan fmt --diff", 1, "+  proxy . 10.0.0.1\n"),
        ("coreplan fmt - < Corefile | coreplan fmt -", 0, WRITERS[0][1]),
        (MIGRATE, 0, WRITERS[1][1]),
        (f"{MIGRATE} --diff", 0, "+  forward  . 10.0.0.1\n"),
        ("coreplan migrate - --from 1.3.1 --to 1.3.0 < Corefile", 0, OLD),
    ],
)
def test_previews_write_nothing(folder, command, status, shown):
    assert shown in folder.write({"Corefile": OLD}).run(command, status=status).stdout
    assert folder.read("Corefile") == OLD


def test_one_obstacle_stops_every_file(folder):
    folder.write({"a/Corefile": OLD, "b/Corefile": ". {\n  federation lan\n}\n"})
    done = folder.run("coreplan migrate . --from 1.3.1 --to 1.11.1 --write --format json", status=1)
    obstacles = [it for configuration in json.loads(done.stdout)["configurations"] for it in configuration["obstacles"]]
    assert [(it["file"], it["line"]) for it in obstacles] == [("b/Corefile", 2)]
    assert folder.read("a/Corefile") == OLD
