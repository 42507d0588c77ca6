# Databricks notebook source
dbutils.widgets.text("lake", "")


def address(container, path):
    return f"abfss://{container}@{dbutils.widgets.get('lake')}/{path}"
