replicas: 1
image: example/db:1
tuning: slow
webLabel: web
