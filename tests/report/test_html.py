"""The HTML report, in Debian's Chromium."""

import os
import shutil

import pytest
from msgspec.structs import replace
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

from pycheck.base.results import Verdict
from pycheck.report import html
from pycheck.report.model import Conclusion, Report, Section


@pytest.fixture(scope="module")
def browser():
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("needs the chromium and chromium-driver packages")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []  # it cannot start otherwise
    for argument in ("--headless", "--disable-dev-shm-usage", *as_root):
        options.add_argument(argument)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser


class Page:
    def __init__(self, browser, folder):
        self.browser, self.file = browser, folder / "report.html"

    def open(self, report):
        self.file.write_text(html.render(report), encoding="utf-8")
        self.browser.get(self.file.as_uri())

    def one(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(n => n.textContent)"
        return self.browser.execute_script(script, selector)


@pytest.fixture
def page(browser, tmp_path):
    yield Page(browser, tmp_path)
    assert browser.get_log("browser") == []


def test_the_first_failure_is_open_with_its_finding_marked(page, report):
    page.open(report)
    assert page.texts("#cases th") == ["case", "22", "23", "24"]
    assert page.texts(".case:first-child .badge") == ["fail", "fail", "pass"]
    assert page.texts(".listing.output mark") == ["$vgpr24_vgpr25", "$vgpr25"]
    assert page.texts(".listing.input .changed") == ["    S_ENDPGM 1"]
    assert page.texts(".path .block") == ["bb.0", "bb.1"]
    page.browser.set_window_size(1200, 900)
    left, right = page.one(".listing.input").rect, page.one(".listing.output").rect
    assert left["y"] == right["y"]
    assert left["x"] + left["width"] <= right["x"]


def test_filters(page, report):
    def functions():
        return [text.split()[1].rstrip(",") for text in page.texts(".case td:first-child")]

    page.open(report)
    assert functions() == ["c_overwritten", "padded", "pair", "old"]
    page.one("#differ").click()
    assert functions() == ["c_overwritten", "pair"]
    page.one("#verdicts .inconclusive").click()
    assert functions() == ["pair"]
    page.open(report)
    Select(page.one("#rule")).select_by_value("wmma-c-read")
    assert functions() == ["c_overwritten", "old"]
    page.one("#search").send_keys("IS LOST")
    assert functions() == ["old"]
    Select(page.one("#build")).select_by_value("24")
    assert functions() == []


def test_a_large_report_draws_a_page_at_a_time(page, hazard):
    clean = replace(hazard, verdict=Verdict.PASS, findings=[], input="", output="")
    page.open(Report([replace(clean, function=f"f{index}") for index in range(20_000)]))
    assert page.file.stat().st_size < 3_000_000
    page.one("#more").click()
    assert page.one("#count").text == "Showing 400 of 20,000 cases."


def test_a_conclusion_leads_the_page(page, report):
    section = Section("Boundary", "Fixed in 24.", (("build", "verdict"), ("23", "fail")), "$ llc")
    report.conclusion = Conclusion("Accepted", True, (section,))
    page.open(report)
    assert page.texts("h1 .pass, h2, .scroll td") == ["Accepted", "Boundary", "23", "fail"]


@pytest.mark.parametrize("conclude", [False, True])
def test_text_stays_text(page, report_saying, conclude):
    text = "</script></title><!--<script><img src=x> $title &amp; é"
    page.open(report_saying(text, conclude))
    assert page.texts("img") == []
    assert page.texts(".command, .evidence, .block, .listing.output mark") == [text] * 4
