import os
import shutil
from contextlib import suppress

from selenium import webdriver
from selenium.common.exceptions import NoSuchElementException, StaleElementReferenceException
from selenium.webdriver import ActionChains
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from tests.harness.lab import TOP, until


def open_browser(width=1280, height=1000, dark=False):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in (
        "headless",
        "disable-gpu",
        "disable-quic",
        "no-first-run",
        "no-proxy-server",
        "hide-scrollbars",
        "disable-background-networking",
        "disable-component-update",
        "disable-sync",
        "ignore-certificate-errors",
    ):
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    browser = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
    reshape(browser, width, height, dark)
    return browser


def reshape(browser, width, height, dark):
    browser.execute_cdp_cmd(
        "Emulation.setDeviceMetricsOverride",
        {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False},
    )
    browser.execute_cdp_cmd(
        "Emulation.setEmulatedMedia",
        {"features": [{"name": "prefers-color-scheme", "value": "dark" if dark else "light"}]},
    )


def texts(browser, selector):
    """Read in one step, since the page redraws itself."""
    return browser.execute_script(
        "return [...document.querySelectorAll(arguments[0])].map((e) => e.innerText)", selector
    )


def settle(browser):
    """Waits until no panel is loading. One answer may bring on another question."""
    browser.execute_async_script(
        """const [done] = arguments;
        let calm = 0;
        const look = () => {
          const busy = !document.querySelector("section")
            || document.querySelector("[aria-busy=true]");
          calm = busy ? 0 : calm + 1;
          calm > 3 ? done() : setTimeout(look, 30);
        };
        look();"""
    )


def visit(browser, fragment):
    browser.execute_script("location.hash = arguments[0]", fragment)
    settle(browser)


def click(browser, selector):
    """With the mouse, once it is there and has stopped being redrawn."""

    def attempt():
        with suppress(NoSuchElementException, StaleElementReferenceException):
            by = By.XPATH if selector.startswith("//") else By.CSS_SELECTOR
            element = browser.find_element(by, selector)
            browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
            element.click()
            return True

    until(attempt)
    settle(browser)


def drag(browser, selector, start, end):
    """From one point of an element to another, each as fractions of its width and height."""
    # A panel scrolls itself into sight 400 ms after it has loaded. The page's timers keep order.
    browser.execute_async_script("setTimeout(arguments[0], 450)")
    element = browser.find_element(By.CSS_SELECTOR, selector)
    browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
    width, height = element.size["width"], element.size["height"]
    first, second = (((x - 0.5) * width, (y - 0.5) * height) for x, y in (start, end))
    actions = ActionChains(browser, duration=20).move_to_element_with_offset(element, *first)
    actions.click_and_hold().move_to_element_with_offset(element, *second).release().perform()
    settle(browser)


def table(browser, selector):
    """Its rows, each by heading."""
    return browser.execute_script(
        """const [head, ...rows] = [...document.querySelectorAll(arguments[0] + " tr")].map(
          (row) => [...row.cells].map((cell) => cell.innerText.trim()));
        return rows.map((row) => Object.fromEntries(row.map((text, i) => [head[i], text])));""",
        selector,
    )


def flaws(browser):
    """What axe finds serious, what spills off the page, and what the console complains of."""
    if not browser.execute_script("return 'axe' in window"):
        browser.execute_script((TOP / "web/node_modules/axe-core/axe.min.js").read_text())
    found = browser.execute_async_script(
        """const [done] = arguments;
        axe.run({preload: false, resultTypes: ["violations"]}).then(({violations}) => done(
          violations.filter(({impact}) => ["serious", "critical"].includes(impact)).map(
            ({id, nodes: [at]}) => `${id}: ${at.html.slice(0, 200)} ${at.failureSummary}`)));"""
    )
    spills = browser.execute_script(
        "return [document.documentElement, ...document.querySelectorAll('section')]"
        ".filter((e) => e.scrollWidth > e.clientWidth + 1)"
        ".map((e) => `${e.id || e.tagName} spills`)"
    )
    return found + spills + [entry["message"] for entry in browser.get_log("browser")]


def save_downloads(browser, folder):
    browser.execute_cdp_cmd(
        "Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(folder)}
    )
