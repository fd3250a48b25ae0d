# Adds your own questionnaires, from a folder that user 1000 can read:
#   INSTRUMENTS=./forms docker compose -f docker-compose.yml -f deploy/compose.instruments.yml up
services:
  gateway:
    environment:
      MINDGATE_INSTRUMENTS: /instruments
    volumes: ["${INSTRUMENTS:?name the folder of your questionnaires}:/instruments:ro"]
