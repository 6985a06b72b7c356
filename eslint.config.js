import js from "@eslint/js";
import jsdoc from "eslint-plugin-jsdoc";
import globals from "globals";

export default [
  { ignores: [".*/", "_build/", "build/", "dist/", "runs/"] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error", "no-console": "error" },
  },
  {
    // Every function and method in the package says what it takes and returns, with types.
    files: ["bnn_tutorial/**/*.js"],
    plugins: { jsdoc },
    rules: {
      "jsdoc/require-jsdoc": ["error", { require: { FunctionDeclaration: true, MethodDefinition: true } }],
      "jsdoc/require-param": ["error", { checkDestructured: false, contexts: ["FunctionDeclaration", "MethodDefinition"] }],
      "jsdoc/require-param-type": "error",
      "jsdoc/require-returns": ["error", { contexts: ["FunctionDeclaration", "MethodDefinition"] }],
      "jsdoc/require-returns-type": "error",
      "jsdoc/check-param-names": ["error", { checkDestructured: false }],
      "jsdoc/valid-types": "error",
      "no-restricted-properties": [
        "error",
        { object: "Math", property: "random", message: "Use the seeded maths/random.js." },
      ],
    },
  },
  {
    // The arithmetic also runs under Node, in the tests, so it may not touch the page.
    files: ["bnn_tutorial/widgets/js/maths/**/*.js"],
    rules: { "no-restricted-globals": ["error", "document", "window"] },
  },
];
