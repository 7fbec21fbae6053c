CREATE MACRO message(i, count) AS array_to_string(list_transform(range(count), lambda k: pick(i * 400 + k, 901, [
  'my', 'order', 'has', 'not', 'arrived,', 'refund', 'please', 'Rückerstattung', 'größer', 'commande', 'abîmée', 'años',
  'доставка', 'задерживается', 'παραγγελία', '届きません', '请退款', 'شكرا', 'धन्यवाद', '"urgent"', '#4471', '🙏', e'thanks\n'
])), ' ') || '.';
COPY (
  SELECT 5000000 + i AS ticket, DATE '2023-01-01' + (i * 900 // scaled(500000))::INTEGER AS opened,
    'user' || skewed(i, 902, 300000) || '@example.com' AS sender,
    pick(i, 903, ['mail', 'mail', 'mail', 'chat', 'chat', 'phone']) AS channel,
    maybe(i, 904, 25, 'team ' || skewed(i, 904, 60)) AS team, maybe(i, 905, 70, 1 + n(i, 905, 5)) AS stars,
    maybe(i, 906, 18, round(exp(2 + 1.5 * normal(i, 906)), 3)) AS hours, message(i + 800000000, 3) AS subject,
    maybe(i, 907, 4, message(i, 8 + skewed(i, 907, 250))) AS body
  FROM range(scaled(500000)) t(i)
) TO 'unseen/tickets.csv';
