apiVersion: v1
kind: Secret
metadata:
  annotations: {nave.dev/owner: default/nave-system/shop}
  name: nave-inventory-226a51ec1426e44cf812
  namespace: nave-system
  uid: 0284873f-28b1-469e-8849-f7e61a5f2368
data: {parts: ''}
type: nave.dev/inventory
stringData:
  inventory: |
    {"format":1,"owner":"default/nave-system/shop","cluster":"7e9d8f29-94e8-4576-ab1d-a0ceca45e000",
     "target":"9440f341-26ef-496d-a198-4e83444f229b","generation":1,"content":"54f1bea8ae958e83","whole":3,"kustomized":true,
     "objects":[
      {"kind":"ConfigMap","namespace":"shop","name":"banner","version":"v1",
       "uid":"6280fd84-08a9-4a74-96c4-67b5d5f91859","digest":"03efec9c2168267569cbdd3e","fingerprint":"acc3ed5c4ac123bd1fc638e3"},
      {"kind":"ConfigMap","namespace":"shop","name":"settings-5k9ch927gb","version":"v1",
       "uid":"dc020754-53d0-4f08-a7ce-97fa73307b3f","digest":"0f4c8be4a0081c1477ee4b88","fingerprint":"5b8bb06566c2482f9301fd7f"},
      {"group":"apps","kind":"Deployment","namespace":"shop","name":"web","version":"v1",
       "uid":"d9428789-d40c-45d1-855f-a58d2e918d91","digest":"d844cbdb206fafe034af0d8e","fingerprint":"41d08c77a51b5f83a19ab10b"}]}
---
apiVersion: v1
kind: Secret
metadata:
  annotations: {nave.dev/owner: default/nave-system/reports}
  name: nave-inventory-4ab993b0ddcc6bdbe6d9
  namespace: nave-system
  uid: 6ca863aa-3d6d-4674-8791-6efb53bbd227
data: {parts: ''}
type: nave.dev/inventory
stringData:
  inventory: |
    {"format":1,"owner":"default/nave-system/reports","cluster":"7e9d8f29-94e8-4576-ab1d-a0ceca45e000",
     "target":"93d9f2f5-cf99-4fd9-9534-875996418ab0","generation":2,"content":"71fb45beb2385e45","whole":7,
     "objects":[
      {"kind":"ConfigMap","namespace":"reports","name":"fri","version":"v1",
       "uid":"2af7774d-66da-42d1-ad1a-0ecc88a4c68d","digest":"fb72edbdb2cc761b01c3ef59","fingerprint":"8cb898781e2403dab1b1d829"},
      {"kind":"ConfigMap","namespace":"reports","name":"index","version":"v1",
       "uid":"fe26a443-c2c2-41e2-a9fa-149a359fe696","digest":"6b066c663026f788b9359083","fingerprint":"8cb898781e2403dab1b1d829"},
      {"kind":"ConfigMap","namespace":"reports","name":"mon","version":"v1",
       "uid":"1fe44901-31a1-46da-b759-25e852515d44","digest":"26c3b4090569dba4139c9c70","fingerprint":"8cb898781e2403dab1b1d829"},
      {"kind":"ConfigMap","namespace":"reports","name":"sat","version":"v1",
       "uid":"6039f9b1-745a-43a5-bbe1-5df108d7a842","digest":"7e93d6afac9b559e3b288160","fingerprint":"8cb898781e2403dab1b1d829"},
      {"kind":"ConfigMap","namespace":"reports","name":"thu","version":"v1",
       "uid":"31ef148b-8199-49b2-9f69-b40bafa7c9bb","digest":"da6eddd35df099b82f70541e","fingerprint":"8cb898781e2403dab1b1d829"},
      {"kind":"ConfigMap","namespace":"reports","name":"tue","version":"v1",
       "uid":"0c09260e-4dae-4062-a510-73ce3ca8bb35","digest":"bd6c25ef2e03e455dd1d6ded","fingerprint":"8cb898781e2403dab1b1d829"},
      {"kind":"ConfigMap","namespace":"reports","name":"wed","version":"v1",
       "uid":"1f64b889-66bc-42df-b6bc-3adf219745f4","digest":"4f10f20227542b036cf9630c","fingerprint":"8cb898781e2403dab1b1d829"}]}
---
apiVersion: v1
kind: Secret
metadata:
  annotations: {nave.dev/owner: default/nave-system/login}
  name: nave-inventory-587fa8db524883cfbbdf
  namespace: nave-system
  uid: 80a6b591-e29f-403e-a4ae-ac5974113ea3
data: {parts: ''}
type: nave.dev/inventory
stringData:
  inventory: |
    {"format":1,"owner":"default/nave-system/login","cluster":"7e9d8f29-94e8-4576-ab1d-a0ceca45e000",
     "target":"60f95b56-5208-4bd9-9eb2-618fceac746f","generation":1,"content":"f170d4eb5f539574","whole":1,"kustomized":true,
     "objects":[
      {"kind":"Secret","namespace":"login","name":"login","version":"v1",
       "uid":"607cab26-6bf0-49a3-b32b-598083cb9bdb","digest":"20ffd299178fddcd436ce159","fingerprint":"100d987beb1b247bdf5a3f13"}]}
---
apiVersion: v1
kind: Secret
metadata:
  annotations: {nave.dev/owner: default/nave-system/edge}
  name: nave-inventory-777c52a4fe566b5a8421
  namespace: nave-system
  uid: fd623fb8-7013-4135-b24a-d9fea724307d
data: {parts: ''}
type: nave.dev/inventory
stringData:
  inventory: |
    {"format":1,"owner":"default/nave-system/edge","cluster":"7e9d8f29-94e8-4576-ab1d-a0ceca45e000",
     "target":"38e5af96-6d98-4c5a-865a-918e7f51613a","generation":1,"content":"fa02c743c8ef11bf","whole":1,
     "objects":[
      {"kind":"ConfigMap","namespace":"edge","name":"routes","version":"v1",
       "uid":"631e15ae-72d2-4d9e-8f7c-f26b2c10ecb2","digest":"8305cab2b6b906e5415f1e6f","fingerprint":"ca70e6f0b2f96928032475e8"}]}
---
apiVersion: v1
kind: Secret
metadata:
  annotations: {nave.dev/owner: default/nave-system/db}
  name: nave-inventory-86dce141657256c5e00f
  namespace: nave-system
  uid: 532ec425-630d-4dd5-9cf2-80549cd398f8
data: {parts: ''}
type: nave.dev/inventory
stringData:
  inventory: |
    {"format":1,"owner":"default/nave-system/db","cluster":"7e9d8f29-94e8-4576-ab1d-a0ceca45e000",
     "target":"99884214-dbd5-45bc-993e-76ddcf376f29","generation":2,"content":"4201fdec3bcd1967","whole":1,
     "objects":[
      {"kind":"ConfigMap","namespace":"db","name":"settings","version":"v1",
       "uid":"16348760-2c3b-4a7e-adc8-b3548fce5506","digest":"6e3610cd49ea685487862ed0","fingerprint":"02e6a3e2f0b33865168a785e"},
      {"kind":"PersistentVolumeClaim","namespace":"db","name":"data","version":"v1",
       "uid":"a314902e-cc81-43a4-81f8-a007248c03f5","digest":"18bc57d2933c06dd82afbc74","fingerprint":"de38702ca30a53ca203dbc4b"}]}
---
apiVersion: v1
kind: Secret
metadata:
  annotations: {nave.dev/owner: default/nave-system/cart}
  name: nave-inventory-a76a9940d47103bd1c64
  namespace: nave-system
  uid: f2faf5b8-4f5c-4736-a804-e257a326470d
data: {parts: ''}
type: nave.dev/inventory
stringData:
  inventory: |
    {"format":1,"owner":"default/nave-system/cart","cluster":"7e9d8f29-94e8-4576-ab1d-a0ceca45e000",
     "target":"81f75ce2-61ec-4785-92af-caed35b4e699","generation":2,"content":"c4ab967c61f61e9b","whole":1,
     "objects":[
      {"group":"apps","kind":"Deployment","namespace":"cart","name":"cart-api","version":"v1",
       "uid":"75e1fd4c-b681-48fe-b8be-a312b5687292","digest":"e96742992fda785eda2e1a1d","fingerprint":"11af95b4df444997cbf08514"}]}
---
apiVersion: v1
kind: Secret
metadata:
  annotations: {nave.dev/owner: default/nave-system/blog}
  name: nave-inventory-f09d48350b408f925df8
  namespace: nave-system
  uid: 8e17ff19-b69d-46c5-ac47-9fddee36831a
data: {parts: ''}
type: nave.dev/inventory
stringData:
  inventory: |
    {"format":1,"owner":"default/nave-system/blog","cluster":"7e9d8f29-94e8-4576-ab1d-a0ceca45e000",
     "target":"e6146183-0146-46cc-8a78-037b2c831876","generation":3,"content":"7bdf2fb386d1aa88","whole":1,
     "objects":[
      {"kind":"ConfigMap","namespace":"blog","name":"post","version":"v1",
       "uid":"d89207fe-8055-48f9-9766-82495dcc1be1","digest":"3555f9030466195111f8b308","fingerprint":"6a52fdc7aea3c9de67b49586"}]}
