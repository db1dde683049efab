"""The browser runtime: plain pages, and projects with npm, Yarn or pnpm scripts."""

CHECK_SUFFIX = ".check.js"
