mkdir -p unseen
