import subprocess

import pytest

from bnn_tutorial.widgets._bundle import bundle


def write(folder, **modules):
    for name, source in modules.items():
        (folder / f"{name}.js").write_text(source, encoding="utf-8")
    return folder / "main.js"


def test_a_bundle_gives_what_node_gives_for_the_modules(tmp_path):
    (tmp_path / "package.json").write_text('{"type": "module"}')
    main = write(
        tmp_path,
        base="/** Doc. */\nexport const seen = [];\nexport function* f() { yield 1; }\n",
        left='import { seen } from "./base.js";\nseen.push("σ");\nexport class A { n = 2; }\n',
        right='export { seen as log, f } from "./base.js";\nconst A = 5;\nexport const b = A;\n',
        main='import {\n  A as B,\n} from "./left.js";\nimport * as right from "./right.js";\n'
        "export default [new B().n, right.b, right.log, [...right.f()]];\n",
    )
    program = f"""import native from "{main.as_uri()}";
        for (const value of [native, {bundle(main)}]) console.log(JSON.stringify(value));"""
    output = subprocess.check_output(["node", "--input-type=module", "-e", program])
    assert output.decode().split() == ['[2,5,["σ"],[1]]'] * 2


def test_size_does_not_grow_with_the_depth_of_imports(tmp_path):
    ladder = {
        f"m{i}": f'import {{ v as a }} from "./m{i + 1}.js";\n'
        f'import {{ v as b }} from "./m{i + 2}.js";\nexport const v = a + b;'
        for i in range(30)
    }
    ends = dict.fromkeys(["m30", "m31"], "export const v = 1;")
    main = write(tmp_path, main='import { v } from "./m0.js";\nexport default v;', **ladder, **ends)
    assert len(bundle(main)) < 2 * sum(path.stat().st_size for path in tmp_path.iterdir())


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ('import { a } from "d3";', "cannot be bundled"),
        ('import a from "./other.js";', "cannot be bundled"),
        ("export let a = 1;", "cannot be bundled"),
        ('import { missing } from "./other.js";', "imports missing"),
        ('import { a } from "./main.js";', "circle"),
    ],
)
def test_what_would_fail_in_the_browser_fails_here(tmp_path, source, message):
    with pytest.raises(ValueError, match=message):
        bundle(write(tmp_path, main=source, other="export const a = 1;"))
