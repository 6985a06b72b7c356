import json
import shutil
import subprocess

import pytest

from bnn_tutorial.widgets._bundle import JAVASCRIPT

# Typed arrays come back as lists, and NaN and the infinities as themselves.
PROGRAM = """
import {{ readFileSync }} from "node:fs";
{imports}
Object.assign(globalThis, ...[{modules}]);
const {{ {names} }} = JSON.parse(readFileSync(0, "utf8"));
const $result = await (async () => {body})();
const $plain = (_, value) => {{
  if (ArrayBuffer.isView(value)) return Array.from(value);
  return typeof value === "number" && !Number.isFinite(value) ? `@${{value}}@` : value;
}};
process.stdout.write(JSON.stringify($result ?? null, $plain).replace(/"@([-\\w]+)@"/g, "$1"));
"""


@pytest.fixture(scope="session")
def js():
    """Run the figures' arithmetic under Node.

    ``js("linalg", "cholesky(a)", a=matrix)`` evaluates an expression, or a block in braces that
    returns, with the exports of some modules of ``js/maths`` (names separated by spaces) and the
    keyword arguments in scope. Tensors and arrays go in as nested lists.
    """
    node = shutil.which("node")
    assert node, "These tests need Node.js 20 or later on the PATH."

    def run(modules, body, /, **values):
        paths = [JAVASCRIPT / "maths" / f"{name}.js" for name in modules.split()]
        program = PROGRAM.format(
            imports="\n".join(
                f'import * as $m{i} from "{p.as_uri()}";' for i, p in enumerate(paths)
            ),
            modules=", ".join(f"$m{i}" for i in range(len(paths))),
            names=", ".join(values),
            body=body.strip(),
        )
        result = subprocess.run(
            [node, "--input-type=module", "--eval", program],
            input=json.dumps(values, default=lambda value: value.tolist()),
            capture_output=True,
            encoding="utf-8",
            timeout=600,
        )
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    return run
