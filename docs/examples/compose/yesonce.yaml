public_url: http://127.0.0.1:8080
tools:
  note:
    description: Append a line to notes.txt in the data volume.
    input:
      type: object
      required: [text]
      properties: {text: {type: string}}
    summary: "Write the note {{args.text}}"
    command:
      argv: [tee, -a, /data/notes.txt]
      stdin: "{{args.text}}\n"
