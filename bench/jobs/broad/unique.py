from peer import EVENTS, csv, write

events = csv("events.csv", EVENTS).select("event_id", "user_id", "kind", "url", "amount")
write("unique.csv", events.unique("event_id", keep="first"))
