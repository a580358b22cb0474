"""The app: pages in the user's browser, served from their own computer.

Pages are rendered here from the workspace, so the browser holds no state. `static/app.js` sends
forms in the background, and brings the page up to date without moving the focus.
"""
