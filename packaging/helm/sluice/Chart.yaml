apiVersion: v2
name: sluice
description: An MQTT queue server for messages that arrive faster than workers can handle them
version: 0.1.0
appVersion: 0.1.0
