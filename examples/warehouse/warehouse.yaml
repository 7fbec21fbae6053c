version: 1
workflow: warehouse
description: One night's load. It can be run again after any failure, and loads nothing twice.

params:
  night: {type: int, description: "The folder of nights/ that has been delivered: 1, 2 or 3."}

actions:
  - name: shop
    description: Stands in for the shop's own day of business.
    pipeline: {file: shop.yaml, params: {night: "${night}"}}

  - name: dimensions
    pipeline: {file: dimensions.yaml, params: {night: "${night}"}}

  - name: facts
    pipeline: facts.yaml

  - name: rekey
    pipeline: rekey.yaml
