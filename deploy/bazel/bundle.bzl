"""Packs tests, with the programs and data that they use, for a host that has no toolchain."""

_TestsInfo = provider("The tests that a suite stands for.", fields = ["tests"])

def _gather_tests(target, ctx):
    if ctx.rule.kind != "test_suite":
        return [_TestsInfo(tests = [target[DefaultInfo]])]
    members = ctx.rule.attr.tests + ctx.rule.attr._implicit_tests
    return [_TestsInfo(tests = [test for member in members for test in member[_TestsInfo].tests])]

_tests_aspect = aspect(implementation = _gather_tests, attr_aspects = ["tests", "_implicit_tests"])

# Takes the archive, its one top folder, and then each file with its path in there.
_PACK = """
set -e
archive=$1 top=$2; shift 2
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
while [ $# -gt 0 ]; do
  install -D -m 755 "$1" "$stage/$top/$2"
  if [ "$(head -c 4 "$1" | tail -c 3)" = ELF ]; then strip "$stage/$top/$2"; fi
  shift 2
done
tar -czf "$archive" -C "$stage" --sort=name --owner=0 --group=0 "$top"
"""

def _bundle(ctx):
    tests = [test for suite in ctx.attr.tests for test in suite[_TestsInfo].tests]
    listing = ctx.actions.declare_file(ctx.label.name + ".txt")
    paths = [test.files_to_run.executable.short_path for test in tests]
    ctx.actions.write(listing, "".join([path + "\n" for path in paths]))

    files = {"run": ctx.file.runner, "tests.txt": listing}
    for test in tests:
        files.update({file.short_path: file for file in test.default_runfiles.files.to_list()})

    archive = ctx.actions.declare_file(ctx.label.name + ".tar.gz")
    pairs = [word for path, file in files.items() for word in [file.path, path]]
    ctx.actions.run_shell(
        command = _PACK,
        arguments = [archive.path, ctx.label.name] + pairs,
        inputs = files.values(),
        outputs = [archive],
        use_default_shell_env = True,
        mnemonic = "Bundle",
    )
    return [DefaultInfo(files = depset([archive]))]

bundle = rule(
    doc = "NAME.tar.gz, with each file at its path in the repository, `run`, and `tests.txt`.",
    implementation = _bundle,
    attrs = {
        "runner": attr.label(allow_single_file = True),
        "tests": attr.label_list(aspects = [_tests_aspect]),
    },
)
