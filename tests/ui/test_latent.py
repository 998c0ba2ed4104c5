from unischema.analysis.neighbours import neighbors

HISTORIAN, PROFESSOR = "X historian at Y", "X professor at Y"


def captions(app):
    assert not app.exception and not app.error
    return " ".join(caption.value for caption in app.caption)


def test_a_link_opens_on_its_neighbours(open_page, trained):
    app = open_page("latent", workspace := trained(), relation=HISTORIAN)
    expected = neighbors(workspace.model(workspace.current_run().id), relation=HISTORIAN, top=25)
    assert app.dataframe[0].value["name"].tolist() == expected["relation"].tolist()


def test_a_model_of_n_alone_has_every_map(open_page, trained):
    workspace = trained("classroom", "default", components="N", holdout=0)
    for what in ("relation", "pair", "entity"):
        app = open_page("latent", workspace, what=what, map="Overview", colour="by relation")
        assert "PCA of all" in captions(app) and len(app.dataframe[0].value) > 3
    assert "t-SNE of all" in captions(open_page("latent", workspace, map="t-SNE").finish_jobs())


def test_implications_come_with_examples(open_page, trained):
    link = f"{HISTORIAN}\t{PROFESSOR}"
    app = open_page("latent", trained(), tab="Implications", relation=HISTORIAN, link=link)
    table, examples = (frame.value for frame in app.dataframe)
    assert PROFESSOR in table.loc[table["premise"] == HISTORIAN, "conclusion"].tolist()
    assert examples["observed"].str.contains(HISTORIAN).all()
    assert PROFESSOR in examples.loc[examples["conclusion"] == "observed", "observed"].iloc[0]


def test_a_non_negative_model_opens_on_its_topics(open_page, trained):
    app = open_page("latent", trained("classroom", "topics", dim=3, holdout=0), topic="2")
    topics, relations, _ = (frame.value for frame in app.dataframe)
    assert len(topics) == 3
    assert topics["relations"][1].startswith(relations["Top relations"][0])
