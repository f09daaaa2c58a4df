"""Results as terminal text, JSON, JUnit, Markdown, SARIF and HTML."""
