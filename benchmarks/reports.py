"""Times every report format on made-up results, at one size and at ten times that.

    python benchmarks/reports.py [--results 20000] [--browser]

One result in twenty fails, with a function of 60 lines as its input and output.
"""

import argparse
import importlib
import shutil
import tempfile
import time
from pathlib import Path

from pycheck.base.results import Finding, Mark, Result, Severity, Verdict
from pycheck.report import html, terminal
from pycheck.report.model import Report
from pycheck.report.outputs import OUTPUTS

BUILDS = ("22", "23", "24")
LINE = "$vgpr{} = V_ADD_U32_e32 12, $vgpr1, implicit $exec"


def made_up(index: int) -> Result:
    case, build = divmod(index, len(BUILDS))
    file = f"suites/suite{case // 700}/test{case // 25}.mir"
    result = Result(
        file=file,
        function=f"function_{case}",
        run=1,
        mcpu="gfx942",
        build=BUILDS[build],
        verdict=Verdict.PASS,
        command=f"/opt/llvm/{BUILDS[build]}/bin/llc -mcpu=gfx942 -run-pass=some-pass {file} -o -",
    )
    if index % 20 == 0:
        marks = (Mark(30, LINE.format(29), "overwrites it", 0, 7),)
        finding = Finding(f"rule-{case % 7}", Severity.ERROR, 30, f"v{case % 256} is lost", marks)
        result.verdict, result.findings = Verdict.FAIL, [finding]
        result.input = result.output = "\n".join(map(LINE.format, range(60)))
    return result


def time_formats(report: Report) -> None:
    formats = {"terminal": lambda report: "\n".join(terminal.render_report(report))}
    for output in OUTPUTS:
        formats[output.name] = importlib.import_module(f"pycheck.report.{output.module}").render
    for name, render in formats.items():
        start = time.process_time()
        size = len(render(report))
        print(f"  {name:12}{time.process_time() - start:6.2f} CPU-s {size / 1e6:7.1f} MB")


def time_page(report: Report) -> None:
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.add_argument("--headless")
    options.add_argument("--no-sandbox")
    service = webdriver.ChromeService(shutil.which("chromedriver"))
    with tempfile.TemporaryDirectory() as folder, webdriver.Chrome(options, service) as browser:
        page = Path(folder, "report.html")
        page.write_text(html.render(report), encoding="utf-8")
        browser.get(page.as_uri())
        loaded = browser.execute_script("return performance.getEntries()[0].loadEventEnd")
        searched = browser.execute_script(
            "const start = performance.now(); byId('search').value = 'function_1'; applyFilters();"
            "document.body.offsetHeight; return performance.now() - start"
        )
    print(f"  Chromium loads the page in {loaded:.0f} ms, and searches it in {searched:.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--results", type=int, default=20_000)
    parser.add_argument("--browser", action="store_true", help="also time the page in Chromium")
    arguments = parser.parse_args()
    for count in (arguments.results, 10 * arguments.results):
        print(f"{count:,} results")
        report = Report([made_up(index) for index in range(count)])
        time_formats(report)
        if arguments.browser:
            time_page(report)


if __name__ == "__main__":
    main()
