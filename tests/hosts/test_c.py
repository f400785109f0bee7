"""The C example, built as its own comment says."""

import subprocess

import pytest


def test_the_example_matches_the_native_loop_and_is_clean_under_valgrind(wiretime, native_servo, tmp_path):
    sdk, program = tmp_path / "sdk", tmp_path / "servo"
    wiretime("c-library", sdk)
    strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
    link = [f"-L{sdk}", "-lwiretime_capi", "-lm", f"-Wl,-rpath,{sdk}"]
    subprocess.run(["cc", *strict, sdk / "servo.c", *link, "-o", program], check=True)
    checks = ["--error-exitcode=9", "--leak-check=full", "--show-leak-kinds=all", "--errors-for-leak-kinds=all"]
    done = subprocess.run(["valgrind", *checks, program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "cannot go back to 40ms" in done.stderr

    rows, native = done.stdout.split()[1:], native_servo()
    positions = [float(row.split(",")[1]) for row in rows[:100]]
    assert positions == pytest.approx([native[ms] for ms in range(0, 1000, 10)], abs=1e-8)
    assert rows[100:] == rows[5:10], "the restored run differs"
