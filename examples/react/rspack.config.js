// All of this is for React. Tabthink needs no configuration.
import { rspack } from "@rspack/core";

const jsc = { parser: { syntax: "ecmascript", jsx: true }, transform: { react: { runtime: "automatic" } } };

export default {
  entry: "./main.jsx",
  module: { rules: [{ test: /\.jsx$/, loader: "builtin:swc-loader", options: { jsc } }] },
  plugins: [new rspack.HtmlRspackPlugin({ title: "Tabthink in React" })],
  performance: false,
};
