-- Reviews in eight languages, of 60 to 6,000 bytes, some with quotes, commas and line breaks.
CREATE MACRO vocabulary(language) AS string_split([
  'доставка товар качество очень хороший плохой быстро пришёл размер цена спасибо, продавец упаковка не советую',
  '配送 商品 品質 とても 良い 悪い 早く 届きました。 サイズ 値段 ありがとう、 梱包 おすすめ です 残念 😀',
  'Lieferung Größe Qualität sehr schön schlecht früh geöffnet Gebühr Preis danke, Verkäufer würde nicht "gut"',
  'التوصيل المنتج الجودة جدا جيد سيئ بسرعة وصل الحجم السعر شكرا، البائع التغليف لا أنصح',
  '快递 商品 质量 非常 好 差 很快 收到了。 尺寸 价格 谢谢， 卖家 包装 不 推荐 👍',
  'livraison qualité très légère abîmé déjà reçu taille coût merci, vendeur l''emballage à éviter «parfait»',
  'डिलीवरी उत्पाद गुणवत्ता बहुत अच्छा खराब जल्दी आया आकार कीमत धन्यवाद, विक्रेता नहीं',
  'παράδοση προϊόν ποιότητα πολύ καλό κακό γρήγορα ήρθε μέγεθος τιμή ευχαριστώ, πωλητής δεν'][language], ' ');
CREATE MACRO prose(i, words, count) AS array_to_string(list_transform(range(count),
  lambda k: pick(i * 1000 + k, 301, words) || if(n(i * 1000 + k, 302, 60) = 0, chr(10), '')), ' ');
COPY (
  SELECT i + 1 AS review_id, 'P' || skewed(i, 303, 80000) AS product,
    ['ru', 'ja', 'de', 'ar', 'zh', 'fr', 'hi', 'el'][l] AS language, maybe(i, 304, 5, 5 - skewed(i, 304, 5)) AS stars,
    maybe(i, 305, 25, DATE '2023-01-01' + n(i, 305, 1000)::INTEGER) AS posted,
    maybe(i, 306, 35, prose(i + 500000000, words, 2 + n(i, 306, 4))) AS title,
    prose(i, words, floor(10 * pow(40, uniform(i, 307)))::BIGINT) AS body
  FROM (SELECT i, 1 + skewed(i, 308, 8) AS l, vocabulary(l) AS words FROM range(scaled(150000)) t(i))
) TO 'reviews.parquet';
