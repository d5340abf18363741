apiVersion: v2
name: shop
description: The demo's preview, with objects outside its namespace and a hook
version: 1.0.0
