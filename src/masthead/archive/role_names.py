"""What columns are usually called, and how well a column's name fits a role."""

import re
import unicodedata
from functools import cache

# For each role, the likeliest name first. Names are compared without case, accents or separators.
_NAMES = {
    "title": (
        "title headline heading hed head subject 标题 標題 题目 新闻标题 文章标题 タイトル 見出し 제목 "
        "naslov titel überschrift schlagzeile titre título titular titolo tytuł titulek nadpis rubrik "
        "otsikko başlık judul заголовок название عنوان العنوان शीर्षक หัวข้อ tiêu_đề"
    ),
    "lead": (
        "lead lede standfirst summary abstract description excerpt teaser dek subtitle subheadline "
        "subhead intro snippet perex desc 摘要 导语 導語 简介 概要 要約 リード 요약 povzetek uvod "
        "podnaslov vorspann zusammenfassung untertitel beschreibung chapeau chapô résumé resumen "
        "entradilla resumo sommario samenvatting ingress özet аннотация лид описание ملخص"
    ),
    "text": (
        "text body content contents fulltext maintext article story paragraphs post message tweet "
        "document sentence selftext transcript html markdown 正文 内容 內容 文本 微博正文 微博内容 "
        "新闻内容 文章内容 本文 본문 내용 besedilo vsebina tekst inhalt texte contenu texto contenido "
        "cuerpo conteúdo testo contenuto inhoud treść metin içerik isi текст содержание نص النص المحتوى "
        "पाठ เนื้อหา nội_dung"
    ),
    "bold": ("bold bold_text 加粗 粗体 krepko"),
    "time": (
        "published publication_date pub_date pub_time publish publication datetime time date timestamp "
        "posted issued created ts day 发布时间 发布日期 发表时间 發布時間 时间 時間 日期 公開日 日時 日付 "
        "날짜 작성일 datum čas objavljeno datum_objave veröffentlicht zeit date_de_publication fecha "
        "fecha_de_publicación data tarih tanggal дата дата_публикации время تاريخ التاريخ दिनांक วันที่ "
        "ngày"
    ),
    "section": (
        "section category desk channel department vertical categories sections topic topics 栏目 频道 "
        "分类 分類 类别 版块 カテゴリ カテゴリー 섹션 분류 카테고리 rubrika kategorija sekcija ressort "
        "rubrik kategorie rubrique catégorie sección categoría seção sezione categorie kategoria kategori "
        "рубрика раздел категория قسم"
    ),
    "authors": (
        "authors author byline writer writers reporter journalist creator by 作者 记者 著者 기자 저자 "
        "avtor avtorji autor autoren autores auteur auteurs autore autori yazar penulis автор авторы "
        "الكاتب लेखक"
    ),
    "outlet": (
        "outlet source publisher publication newspaper media_outlet site website domain media 来源 來源 "
        "媒体 新聞社 언론사 매체 vir medij quelle zeitung fuente medio fonte testata bron źródło kaynak "
        "источник издание المصدر"
    ),
    "user": (
        "user_id uid user username screen_name account_id account handle reader_id reader author_id "
        "用户id 用户 用戶 用户名 用户昵称 ユーザー 사용자 uporabnik benutzer nutzer utilisateur usuario "
        "utente пользователь"
    ),
    "id": ("id guid uuid identifier 编号 序号 文章id 新闻id 微博id 번호"),
    "images": (
        "images image photos photo pictures pics figures imgs 图片 图片数 画像 사진 slike bilder imágenes "
        "fotos immagini изображения фото"
    ),
    "videos": ("videos video 视频 视频数 動画 동영상 posnetki видео"),
    "collected": (
        "collected crawled scraped fetched retrieved downloaded crawl scrape fetch download collection "
        "采集时间 抓取时间 爬取时间"
    ),
}
# Words that may stand beside a role's name without changing what the column is.
_OF_THE_STORY = (
    "article story post news item entry doc document page tweet main fields attributes data meta dc wp og"
)
_OF_TEXT = (
    "text content body html markdown md plain raw clean cleaned full rendered encoded short long original "
    "web en"
)
_OF_TIME = "at on date time datetime timestamp ts dt utc gmt local iso unix epoch ms first web original"
_OF_NAMES = "name names primary list display label title slug"
_OF_COUNTS = "n num number no nr of count counts total has url urls list"
_BESIDE = {
    **dict.fromkeys(("title", "lead", "text", "bold"), _OF_TEXT),
    **dict.fromkeys(("time", "collected"), _OF_TIME),
    **dict.fromkeys(("section", "authors", "outlet"), _OF_NAMES),
    **dict.fromkeys(("images", "videos"), _OF_COUNTS),
    "user": "id name screen str",
    "id": "str",
}
ROLES = tuple(_NAMES)


def name_rank(name: str, role: str) -> tuple[int, int] | None:
    """How well a column's name fits a role, lowest best, or None: (the name's place, other words)."""
    words = _words(name)
    places = _places(role)
    beside = {*_OF_THE_STORY.split(), *_BESIDE[role].split()}
    ranks = [
        (place, len(words) - (end - start))
        for start in range(len(words))
        for end in range(start + 1, len(words) + 1)
        if (place := places.get("".join(words[start:end]))) is not None
        and beside.issuperset(words[:start] + words[end:])
    ]
    return min(ranks, default=None)


@cache
def _places(role: str) -> dict[str, int]:
    names = _plain(_NAMES[role]).replace("_", "").split()
    return {name: place for place, name in reversed(list(enumerate(names)))}


def _words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name[:80])
    return re.findall(r"[^\s!-/:-@\[-`{-~]+", _plain(spaced.replace("(s)", "s")))


def _plain(text: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
