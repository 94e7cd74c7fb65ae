// The packages are those of internal/testing/testnpm/package.json, which are installed outside the repository.
import { createRequire } from "node:module";

const js = createRequire(process.env.SMITH_TEST_NPM + "/")("@eslint/js");

export default [{
  files: ["internal/frontend/web/**/*.{js,mjs}", "internal/transcript/export/*.js"],
  rules: {
    ...js.configs.recommended.rules,
    "no-undef": "off", // tsc knows the browser's names
    "eqeqeq": "error",
    "prefer-const": "error",
    "no-eval": "error",
    "no-implied-eval": "error",
  },
}];
