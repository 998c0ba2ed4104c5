from playwright.sync_api import expect


def test_app(open_page, trained):
    app = open_page("train", trained("classroom"))
    assert app.title[0].value == "Train"


def test_browser(serve, visit, trained):
    page = visit(serve(trained("classroom")))
    expect(page.get_by_role("heading", name="Facts")).to_be_visible()
