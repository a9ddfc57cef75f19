from datetime import date

import pytest

from knowledge.errors import Refused
from knowledge.parsing.splitting import split
from tests.knowledge.parsing.formats.samples import draft


def article(title, text, more=""):
    return f"""<Article><ArticleCaption>（目的）</ArticleCaption><ArticleTitle>{title}</ArticleTitle>
    <Paragraph Num="1"><ParagraphNum/><ParagraphSentence><Sentence>{text}</Sentence></ParagraphSentence>{more}
    </Paragraph></Article>"""


ITEM = """<Item><ItemTitle>一</ItemTitle><ItemSentence><Column><Sentence>賃金</Sentence></Column>
<Column><Sentence>給料をいう。</Sentence></Column></ItemSentence></Item>"""
AMENDMENT = f"<AmendProvision><NewProvision>{article('第九条', '新しい文。')}</NewProvision></AmendProvision>"
LAW = f"""<?xml version="1.0" encoding="UTF-8"?><Law><LawNum>令和元年法律第一号</LawNum><LawBody>
<LawTitle>見本法</LawTitle><TOC><TOCChapter><ChapterTitle>第一章　総則</ChapterTitle></TOCChapter></TOC>
<MainProvision><Chapter><ChapterTitle>第一章　総則</ChapterTitle>
{article("第一条", "黄<Ruby>燐<Rt>りん</Rt></Ruby>を禁ずる。", ITEM)}{article("第一条の二", "第一条　を準用する。")}
</Chapter></MainProvision><SupplProvision AmendLawNum="令和二年法律第二号" Extract="true">
<SupplProvisionLabel>附　則</SupplProvisionLabel>{article("第一条", "改める。", AMENDMENT)}</SupplProvision>
<AppdxTable><AppdxTableTitle>別表第一</AppdxTableTitle><RelatedArticleNum>（第一条関係）</RelatedArticleNum>
<TableStruct><Table><TableRow><TableColumn rowspan="2"><Sentence>甲</Sentence></TableColumn>
<TableColumn><Sentence>一</Sentence></TableColumn></TableRow>
<TableRow><TableColumn><Sentence>二</Sentence></TableColumn></TableRow></Table></TableStruct></AppdxTable>
</LawBody></Law>"""


def test_a_law_splits_into_its_articles():
    law = draft("501AC0000000001_20200401_502AC0000000002.xml", LAW)
    assert (law.title, law.id, law.effective) == ("見本法", "501AC0000000001", date(2020, 4, 1))
    parts = {part.number: "\n".join(part.paragraphs) for part in split(law.text, law.title)}
    assert list(parts) == ["", "1", "1-2", "suppl-1", "app1"]
    assert parts["1"] == "黄燐を禁ずる。\n一　賃金　給料をいう。"
    assert "新しい文。" in parts["suppl-1"]
    assert parts["app1"].endswith("| 甲 | 二 |")
    assert "## 附則（令和二年法律第二号）　抄" in law.text


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("<rules/>", "not an e-Gov law"),
        (LAW[:-30], "damaged"),
        (LAW.replace("<Law>", '<!DOCTYPE Law [<!ENTITY a "b">]><Law>'), "DOCTYPE"),
    ],
    ids=["other", "cut", "entity"],
)
def test_refusals(source, message):
    with pytest.raises(Refused, match=message):
        draft("a.xml", source)
