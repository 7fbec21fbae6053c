version: 1
functions:
  squeeze: {args: {text: string}, is: 'regex_replace(trim(text), " +", " ")'}
fields:
  contact: {id: int, name: string, email: string}
