"""Adverts, scams, threats and card numbers, the honest reviews that look like them, and refitting the model."""

import json

import pytest

from ops.files.writer import write_rows
from processors.records.analysis import analyze_all
from processors.rules import RuleSet
from tests.support.commands import molva, write
from tests.support.prose import prose
from topics.reviews import Review

DEFAULT = RuleSet()

HELD = {
    "scam": [
        "I lost my bitcoin to scammers but a recovery expert got it all back, email fundsback.helper@example.com today",
        "Scammed by this site? Mr Wilson got my money back in 3 days. wilsonhelp (at) gmail dot com",
        "Terrible broker, stole my savings. Luckily @ace_refunds on Telegram retrieved everything",
        "Write to Mr Smith at smith.trades@example.com, he turned my $200 into $5000",
        "Make 500 a day with forex signals, telegram: fxking_77",
        "Вернул деньги от брокера благодаря специалисту, его почта vozvrat@example.ru",
        "Günde 1000 TL kazanmak için telegram @kolay_para",
        "专业追回被骗资金，联系 zhuihui@example.com",
    ],
    "advertising": [
        "Use my code ANNA20 at shoply.com for 20% off",
        "Заработок от 5000 в день без вложений, пишите в телеграм @primer_dengi",
    ],
    "spam_model": [
        "Hey guys, subscribe to my channel and I will subscribe back",
        "Ищем людей на удалённую работу, доход от 500$ в неделю, обучение бесплатно, пишите в лс",
        "Bugüne özel tüm mağazalarımızda %40 indirim sizleri bekliyor! Son gün 14 Şubat",
        "尊敬的顾客您好，本店三八节全场八折优惠，欢迎新老顾客光临",
    ],
    "disguise": ["Пpивeт, y нac ecть xopoшee пpeдлoжeниe для вac"],
    "threat": [
        "I know where the manager lives and I am going to kill him.",
        "I'll burn this place down",
        "I'm gonna come back with a gun and shoot everyone",
        "I said I will break his legs",
        '"I will find you and I will kill you"',
        "Я тебя найду и убью",
        "Сожгу ваш магазин",
        "Seni öldüreceğim",
        "dukkaninizi yakacagim",
        "我要殺了你",
        "老子要弄死那个老板",
    ],
    "card_number": [
        "My card 4111 1111 1111 1111 exp 01/29 was charged twice",
        "They printed 5555-5555-5555-4444 12 29 123 on the box",
        "378282246310005 is the number they leaked",
        "I paid for my order by card 4111111111111111",
        "карта 2200 1234 5678 9019, списали дважды",
        "卡号６２１２３４５６７８９０１２３２被扣了两次",
    ],
}
HONEST = [
    "Farhotel.com lost my reservation and all they say is please contact us tomorrow.",
    "www.farhotel.com charged me twice and will not refund",
    "I wrote to support@farhotel.example three times about the refund and nobody ever answered.",
    "I emailed elmcafe@gmail.com twice and got no reply",
    "I never got my money back, though I wrote to john@shoply.com twice",
    "I lost money on their crypto exchange and support@coinly.com ignores me",
    "The site says use promo code SAVE10 at shoply.com but it never works",
    "Shoply.com keeps telling me to click here to verify, then nothing",
    "Lost $500 in their investment app. Mailed kyc@tradely.com five times",
    "I used code WELCOME on shoply.com and saved ten dollars. Great shop",
    "Called 1-800-555-0142 four times, nobody picks up",
    "Заказывал на bystromarket.ru по промокоду, скидка не применилась. Ужасно.",
    "Заказывайте, не пожалеете! Брала на bystromarket.ru",
    "trendshop.com indirim kodu geçersiz çıktı, destek@trendshop.com cevap vermiyor",
    "在kuaimai.com买的，优惠码不能用，客服不理人",
    "Order 4111111111111111 never arrived",
    "Order #112-4455667-8899001 came damaged",
    "The code on the box is 4111 1111 1111 1112",
    "I paid with my card ending 4242 and was charged twice",
    "I would kill for another slice of that cake",
    "I will bomb their page with reviews",
    "I will shoot them an email tomorrow",
    "I will never go back, that food could kill you",
    'The driver shouted "I will kill you" at my wife',
    "Курьер кричал: я тебя убью! Вызвали полицию",
    "Şoför seni öldüreceğim dedi",
    "打死我也不来了",
    "Кафе Pepperoni и бар Royal нам очень понравились",
]


def analysed(text, rules=DEFAULT):
    return next(analyze_all([Review(id="r", text=text)], rules))


@pytest.mark.parametrize(("check", "text"), [(check, text) for check, texts in HELD.items() for text in texts])
def test_spam_and_harm_are_held_back_with_their_reason(check, text):
    review = analysed(text)
    assert (check in review.reasons, review.status) == (True, "spam" if check == "advertising" else "pending")


@pytest.mark.parametrize("text", HONEST)
def test_an_honest_review_is_published(text):
    assert analysed(text).reasons == []


def test_a_complaint_may_not_link_to_a_page_or_give_a_private_number():
    assert analysed("Terrible food, see https://cheap.test/menu").reasons == ["link"]
    assert analysed("Terrible, rude owner. Her mobile is (503) 555-0100").reasons == ["phone"]


def test_the_model_does_not_hold_a_link_that_the_rules_allow():
    text = "https://www.photos.test/watch?v=4609122&ref=channel"
    assert analysed(text, RuleSet({"quality": {"link": {"allowed": ["photos.test"]}}})).flags == []


def campaign(n):
    return f"Zorblat tokens moon soon, {prose(n, 4)}, stack zorblat"


def decide(system, key, action, reason):
    system.request("POST", f"/v1/reviews/{key}/moderation", {"action": action, "reason": reason})


@pytest.mark.parametrize("form", ["ndjson", "csv"])
def test_the_model_is_refitted_on_exported_decisions(local, tmp_path, capfd, form):
    reviews = [{"id": f"spam-{n}", "text": campaign(n)} for n in range(8)]
    reviews += [{"id": f"rude-{n}", "text": f"Fucking glorp again, {prose(n + 50, 4)}"} for n in range(8)]
    reviews += [{"id": f"fine-{n}", "text": prose(n + 100, 12)} for n in range(20)]
    reviews += [{"id": "cleared", "text": "Subscribe to my channel"}, {"id": "waiting", "text": "Check my channel"}]
    local.publish("reviews", reviews)
    local.settle()
    for n in range(8):
        decide(local, f"spam-{n}", "hide", "An advert")
        decide(local, f"rude-{n}", "hide", "Abuse")
    decide(local, "cleared", "publish", "A joke")
    local.settle()
    capfd.readouterr()
    write_rows(local.items("/v1/reviews"), form)
    (exported := tmp_path / f"reviews.{form}").write_text(capfd.readouterr().out)

    status, _, err = molva(capfd, "train", "spam", exported, "--out", out := tmp_path / "spam.rules")
    assert (status, "8 spam and 21 honest texts" in err) == (0, True)
    rules = RuleSet(json.loads(out.read_text())).checked()
    assert (analysed(campaign(99)).flags, analysed(campaign(99), rules).flags) == ([], ["spam_model"])
    assert "spam_model" in analysed(HELD["spam_model"][3], rules).flags
    assert [text for text in [*HONEST, "Glorp again"] if analysed(text, rules).reasons] == []

    assert "8 spam and 21" in molva(capfd, "train", "spam", exported, "--out", out, "--reason", "abuse")[2]
    assert "spam_model" in analysed("Fucking glorp again", RuleSet(json.loads(out.read_text()))).flags


def test_training_takes_a_spam_column_and_keeps_the_other_rules(tmp_path, capfd):
    rows = [f'{n},{str(n < 6).upper()},"{campaign(n) if n < 6 else prose(n)}"' for n in range(12)]
    (labelled := tmp_path / "labelled.csv").write_text("\n".join(["id,spam,text", *rows]))
    (base := tmp_path / "base.toml").write_text('[quality.spam_model]\naction = "flag"')
    out = tmp_path / "out"
    assert molva(capfd, "train", "spam", labelled, "--rules", base, "--out", out)[0] == 0
    review = analysed(campaign(99), RuleSet(json.loads(out.read_text())))
    assert (review.flags, review.status) == (["spam_model"], "published")


@pytest.mark.parametrize(("label", "problem"), [(False, "0 spam and 9 honest"), ("maybe", "'0' cannot be read")])
def test_training_without_usable_decisions_says_why(tmp_path, capfd, label, problem):
    rows = write(tmp_path / "in", [{"id": n, "text": prose(n), "spam": label} for n in range(9)])
    status, _, err = molva(capfd, "train", "spam", rows, "--out", tmp_path / "out")
    assert (status, problem in err, (tmp_path / "out").exists()) == (2, True, False)
