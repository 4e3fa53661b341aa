apiVersion: v2
name: answers
version: 1.0.0
