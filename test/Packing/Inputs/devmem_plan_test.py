"""Runs devmem-plan as a user would."""

import csv
import io
import json
import os
import pty
import random
import re
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

DOCS = Path(__file__).resolve().parents[3] / "docs" / "packing.md"
HEADER = "id,lower,upper,size\n"
EASY = HEADER + "b1,0,3,4\nb2,3,9,4\nb3,0,9,4\nb4,9,21,4\nb5,0,21,4\n"
# Ten bytes are live, but the fixed buffer leaves no room for six below it.
NEEDS_SEARCH = "id,lower,upper,size,offset\na,0,1,4,3\nb,0,1,6,\n"


def make_hard():
    """10,000 bytes are live at all times, and no plan comes close."""
    rng, rows = random.Random(1), []
    for time in range(200):
        room = 10000 - sum(size for _, upper, size in rows if upper > time)
        while room:
            rows.append((time, time + rng.randint(1, 20), min(room, rng.randint(1, 1000))))
            room -= rows[-1][2]
    return HEADER + "".join(f"{i},{a},{b},{size}\n" for i, (a, b, size) in enumerate(rows))


def plan(*arguments, text=""):
    command = ["devmem-plan", *arguments]
    return subprocess.run(command, input=text, capture_output=True, text=True, timeout=120)


class Test(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder.name)
        Path("easy.csv").write_text(EASY)
        self.out = Path("out.csv")

    def check_height(self, text):
        rows = [
            {k: int(v) for k, v in row.items() if k != "id"}
            for row in csv.DictReader(io.StringIO(text))
        ]
        for i, a in enumerate(rows):
            for b in rows[:i]:
                if a["lower"] < b["upper"] and b["lower"] < a["upper"]:
                    low, high = sorted([a, b], key=lambda row: row["offset"])
                    self.assertLessEqual(low["offset"] + low["size"], high["offset"])
        return max(row["offset"] + row["size"] for row in rows)

    def test_minimalloc_command_lines(self):
        for line in [
            "--capacity=12 --input=easy.csv --output=out.csv --validate --timeout=1m30s",
            "-capacity 1KiB -input easy.csv -output out.csv -validate=true --minimize_capacity",
            "easy.csv -o out.csv --validate --nohatless_pruning --preordering_heuristics=WAT",
        ]:
            self.out.unlink(missing_ok=True)
            result = plan(*line.split())
            self.assertEqual((result.returncode, result.stdout), (0, ""))
            self.assertIn("Validation PASS, height 12", result.stderr)
            self.assertEqual(self.check_height(self.out.read_text()), 12)

    def test_minimizing_goes_on_below_the_capacity(self):
        flags, hard = ["--capacity=1MiB", "--effort=1"], make_hard()
        fitted = self.check_height(plan(*flags, text=hard).stdout)
        least = self.check_height(plan(*flags, "--minimize_capacity", text=hard).stdout)
        self.assertLess(least, fitted)

    def test_filter(self):
        result = plan("-q", text=EASY)
        self.assertEqual(result.stderr, "")
        self.assertTrue(result.stdout.startswith("id,lower,upper,size,offset\nb1,0,3,4,"))
        self.assertEqual(plan(text=result.stdout).stdout, result.stdout)
        self.assertEqual(plan(text=HEADER).stdout, "id,lower,upper,size,offset\n")
        result = plan(text="id,lower,upper,size,alignmnet\n")
        self.assertIn("<stdin>:1: warning: ignoring the column 'alignmnet'", result.stderr)

    def test_failures_leave_the_output_alone(self):
        Path("bad.csv").write_text(EASY + "b6,4,2,1\n")
        for status, start, line, text in [
            (1, "impossible: capacity 11 is too small", "--capacity=11", EASY),
            (1, "impossible: capacity 12 is too small", "--capacity=12", NEEDS_SEARCH),
            (3, "gave up", "--capacity=10000 --effort=1", make_hard()),
            (3, "gave up", "--capacity=10000 --timeout=20ms", make_hard()),
            (2, "bad.csv:7: error: buffer 'b6': its lifetime", "bad.csv", ""),
            (2, "devmem-plan: error: cannot read 'none.csv'", "none.csv", ""),
            (2, "devmem-plan: error: cannot read '.'", ".", ""),
            (2, "devmem-plan: error: two inputs", "easy.csv bad.csv", ""),
            (2, "devmem-plan: error: unknown option '--capcity'", "--capcity=1", EASY),
            (2, "devmem-plan: error: --print_solution is not", "--print_solution", EASY),
            (2, "devmem-plan: error: --capacity expects", "--capacity=-1", EASY),
            (2, "devmem-plan: error: --timeout expects", "--timeout=1x", EASY),
            (2, "devmem-plan: error: --report expects", "--report=a.txt", EASY),
            (2, "devmem-plan: error: the report would overwrite", "--report=./out.csv", EASY),
            (4, "devmem-plan: error: cannot write 'no/a.json'", "--report=no/a.json", EASY),
        ]:
            self.out.write_text("old")
            result = plan("-o", "out.csv", *line.split(), text=text)
            self.assertEqual((result.returncode, result.stderr[: len(start)]), (status, start))
            self.assertEqual(self.out.read_text(), "old")
        self.assertEqual(sorted(os.listdir()), ["bad.csv", "easy.csv", "out.csv"])

    def test_output_keeps_links_and_permissions(self):
        self.out.touch(0o600)
        Path("link.csv").symlink_to(self.out)
        plan("easy.csv", "-o", "link.csv")
        self.assertEqual(self.check_height(self.out.read_text()), 12)
        self.assertEqual(self.out.stat().st_mode & 0o777, 0o600)
        self.assertEqual(plan("easy.csv", "-o", "/dev/stdout").stdout, self.out.read_text())

    def test_progress_on_a_terminal_and_interrupt(self):
        Path("hard.csv").write_text(make_hard())
        terminal, stderr = pty.openpty()
        command = ["devmem-plan", "hard.csv", "-o", "out.csv", "--timeout=2m"]
        with subprocess.Popen(command, stderr=stderr) as process:
            shown = b""
            while b"lower bound" not in shown:
                shown += os.read(terminal, 1000)
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(60), 0)
        height = int(re.search(rb"s: height (\d+)", shown)[1])
        self.assertLessEqual(self.check_height(self.out.read_text()), height)

    def test_report(self):
        name = '</script>"\\\u00e9\t'
        plan("--report=r.JSON", text=EASY.replace("b1", '"' + name.replace('"', '""') + '"'))
        (arena,) = json.loads(Path("r.JSON").read_bytes())["arenas"]
        self.assertEqual((arena["height"], arena["optimal"]), (12, True))
        first = arena["buffers"][0]
        self.assertEqual((first["name"], first["location"]), (name, "<stdin>:2"))

    def test_the_manuals_example(self):
        session = re.search(r"```console\n(.*?)```", DOCS.read_text(), re.S)[1]
        steps = [step.split("\n", 1) for step in session.split("$ ")[1:]]
        Path("net.csv").write_text(steps[0][1])
        for command, expected in steps:
            output = subprocess.getoutput(command) + "\n"
            self.assertEqual(*(re.sub(r"took \S+", "", text) for text in (output, expected)))


if __name__ == "__main__":
    unittest.main()
