"use strict";

const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  js.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: {
      eqeqeq: ["error", "always", { null: "ignore" }],
      "no-var": "error",
      "prefer-const": "error",
      strict: ["error", "safe"],
    },
  },
  { files: ["**/*.js"], languageOptions: { sourceType: "commonjs" } },
];
