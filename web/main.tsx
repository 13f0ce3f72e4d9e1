import { render } from 'preact'
import './styles/tokens.css'
import './styles/base.css'
import './styles/frame.css'
import './styles/parts.css'
import { App } from './shell/app.tsx'

render(<App />, document.body)
